FROM python:3.12-slim
WORKDIR /srv
COPY . .
RUN pip install --requirement requirements.txt
CMD ["python3", "tickets.py"]
