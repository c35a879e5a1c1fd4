"""The inside of the worker process. The rest of Gates never imports this package, or JPype."""
