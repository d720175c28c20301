"""Running a submission's answers in another process.

`session` is the grader's end. `server` forks a process for each submission, `confine` restricts it,
and `runner` calls the answers in it. `protocol` defines the messages.
"""
