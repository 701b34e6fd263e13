mod graphs;
mod host;
mod scenario;
mod simulation;
