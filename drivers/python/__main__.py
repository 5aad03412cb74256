"""Run as `python FOLDER DRIVER CONNECTOR`, with the libraries installed in the same folder."""

import sys

from poolchaos_driver.application import main

main(sys.argv[1], sys.argv[2])
