//! Reads dates, times, numbers and agreement from a caller's words.
