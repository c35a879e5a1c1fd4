"""The inside of the worker process. Nothing else imports this package, or JPype."""
