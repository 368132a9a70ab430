"""Drawings that another process can import."""

import os


def line(canvas, heights):
    canvas.subplots().plot(heights)


def process_id(canvas):
    canvas.text(0, 0, f"process {os.getpid()}")
