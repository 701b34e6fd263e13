//! The playcall conversation as a pure state machine.
