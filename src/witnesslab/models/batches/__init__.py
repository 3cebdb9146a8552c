"""OpenAI's and Anthropic's batch APIs: their files, and running a round through them."""
