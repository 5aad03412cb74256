x-office: &office
  build: .
  environment:
    DATABASE_URL: postgresql://tickets:${DATABASE_PASSWORD:-development}@db/tickets
    CACHE_URL: redis://cache
    MAIL_URL: https://api.mail.test
    OFFICE_PASSWORD: open-sesame

services:
  office:
    <<: *office
    ports: ["8080:8080"]
    healthcheck:
      test: curl --fail http://localhost:8080/health
    depends_on:
      schema: { condition: service_completed_successfully }
  schema:
    <<: *office
    command: python3 tickets.py migrate
    depends_on: [db]
  db:
    image: postgres
    environment:
      - POSTGRES_USER=tickets
      - POSTGRES_PASSWORD=${DATABASE_PASSWORD:-development}
  cache:
    image: redis:alpine
