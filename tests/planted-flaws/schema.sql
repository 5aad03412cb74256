CREATE TABLE orders (id SERIAL, tag VARCHAR(40));
CREATE TABLE sealed_orders (tag VARCHAR(40));
CREATE TABLE request_log (tag VARCHAR(40));
CREATE TABLE users (id INT, visits INT);
INSERT INTO users VALUES (1, 0);
