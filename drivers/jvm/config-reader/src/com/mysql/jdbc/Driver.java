package com.mysql.jdbc;

/** Takes the real driver's place. */
public final class Driver extends poolchaos.reader.NoDatabase {}
