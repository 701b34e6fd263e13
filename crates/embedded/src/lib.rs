//! A small language model that runs in the process, on the CPU.
