//! Reads playbook files into one validated Playbook.
