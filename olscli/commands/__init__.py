"""The Python interface: a function for each command, with its options and all their checks.

Each imports what is heavy only when it is called.
"""
