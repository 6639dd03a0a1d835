# Serves saved_models/$MODEL_NAME with the stock image. See docs/deploy.md.
#   MODEL_NAME=beer-single docker compose -f deploy/compose.yaml up
services:
  serving:
    image: tensorflow/serving:2.19.1
    environment:
      MODEL_NAME: ${MODEL_NAME:?name a folder in saved_models}
    command:
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    volumes:
      - ../saved_models/${MODEL_NAME}:/models/${MODEL_NAME}:ro
      - ./batching.config:/config/batching.config:ro
    ports: # TF Serving checks no credentials, so only this machine may call it
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    restart: unless-stopped
