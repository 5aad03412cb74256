"""Run as `python FOLDER CONNECTOR`, with the libraries installed in the same folder."""

import sys

from sqlalchemy_driver.application import main

main(sys.argv[1])
