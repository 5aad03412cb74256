CREATE TABLE orders (reference VARCHAR(200));
