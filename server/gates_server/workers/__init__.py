"""Processes for slow work, so that it can be stopped, can die alone, and never delays Predict.

`pool` is the server's side and `child` the worker's. The server sends a job, as a function and its
arguments, and may follow it with None to ask it to stop. The worker sends `Progress` if the job
reports any, and then the job's result or its exception.
"""
