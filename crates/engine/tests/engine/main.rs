mod host;
mod scenario;
mod simulation;
