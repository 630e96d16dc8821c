FROM python:3.14-slim AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/watchdesk && /opt/watchdesk/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/watchdesk/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
COPY --from=build /opt/watchdesk /opt/watchdesk
RUN useradd --uid 10001 --create-home watchdesk && install -d -o watchdesk -m 700 /var/lib/watchdesk
ENV PATH=/opt/watchdesk/bin:$PATH WATCHDESK_HOME=/var/lib/watchdesk
USER 10001
VOLUME /var/lib/watchdesk
EXPOSE 8000
ENTRYPOINT ["watchdesk"]
CMD ["up", "--host", "0.0.0.0"]
