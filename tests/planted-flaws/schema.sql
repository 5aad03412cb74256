CREATE TABLE orders (id SERIAL, tag VARCHAR(40));
CREATE TABLE sealed_orders (tag VARCHAR(40));
CREATE TABLE request_log (tag VARCHAR(40));
CREATE TABLE users (id INT, visits INT);
INSERT INTO users VALUES (1, 0);
CREATE FUNCTION place_order(reference VARCHAR(40)) RETURNS INT MODIFIES SQL DATA
BEGIN
  INSERT INTO orders (tag) VALUES (reference);
  RETURN 1;
END;
