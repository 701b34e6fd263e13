//! Guides a small model through the Director's and the Talker's work.
