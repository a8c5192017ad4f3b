//! What howdah asks of the operating system. Linux-only calls live here.
