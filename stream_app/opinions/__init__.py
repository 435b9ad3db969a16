"""Second opinions in the worker. Only `serve --llm` imports this package, since it loads `openai`."""
