use crate::{Condition, Expiry, PipelineId, Playbook, Resume, Route, StepId};

/// Every move that the engine can make, whatever a model says. Conditions are not evaluated.
pub struct Graph<'a> {
    pub playbook: &'a Playbook,
    /// For each step, the moves that it has of its own.
    pub(super) own: Vec<Vec<Edge>>,
    /// The moves that are open from any step.
    pub(super) global: Vec<Edge>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Edge {
    /// `None` ends the conversation at the step that it leaves.
    pub to: Option<StepId>,
    pub via: Via,
    pub when: String,
    /// The tools that write on the way, before those of the step that it leads to.
    pub writes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Rule,
    Result,
    Budget,
    Interrupt,
    Silence,
    Event,
}

impl<'a> Graph<'a> {
    /// With `strict`, the moves of `--mode flow`.
    pub fn new(playbook: &'a Playbook, strict: bool) -> Self {
        let mut graph = Graph { playbook, own: Vec::new(), global: Vec::new() };
        graph.own = (0..playbook.steps.len()).map(|step| graph.own_edges(step)).collect();
        let edge =
            |to, via, when: &str| Edge { to: Some(to), via, when: when.to_owned(), writes: Vec::new() };
        let mut global = Vec::new();
        for interrupt in &playbook.interrupts {
            let via = if interrupt.on_event { Via::Event } else { Via::Interrupt };
            global.push(Edge {
                writes: graph.writes(interrupt.actions),
                ..edge(interrupt.to, via, &interrupt.when)
            });
        }
        global.extend(
            playbook.dispatch.iter().filter_map(|rule| Some(edge(rule.to?, Via::Interrupt, rule.judged()?))),
        );
        global.extend(
            playbook
                .policies
                .silence
                .then
                .filter(|_| !strict)
                .map(|then| edge(then, Via::Silence, "silence")),
        );
        let expiries = playbook
            .tools
            .values()
            .filter_map(|tool| Some((format!("{} expires", tool.id), tool.on_expire?)));
        for (event, reaction) in playbook
            .handlers
            .iter()
            .map(|handler| (handler.on.clone(), Expiry::Run(handler.pipeline)))
            .chain(expiries)
        {
            match reaction {
                Expiry::Go(to) => global.push(edge(to, Via::Event, &event)),
                Expiry::Run(run) => global.extend(
                    playbook
                        .targets(run)
                        .map(|to| Edge { writes: graph.writes([run]), ..edge(to, Via::Event, &event) }),
                ),
            }
        }
        Graph { global, ..graph }
    }

    fn own_edges(&self, id: StepId) -> Vec<Edge> {
        let (playbook, step) = (self.playbook, &self.playbook.steps[id]);
        let mut edges = Vec::new();
        let leads_here = |resume: bool| {
            playbook
                .interrupts
                .iter()
                .any(|interrupt| interrupt.to == id && (interrupt.resume == Resume::AfterStep) == resume)
        };
        let entered_otherwise = || {
            id == playbook.initial
                || leads_here(false)
                || (0..playbook.steps.len()).any(|from| from != id && playbook.successors(from).contains(&id))
        };
        // A detour's way forward only leads back to where the caller was.
        let only_returns = leads_here(true) && !entered_otherwise();
        for rule in step.rules.iter().filter(|rule| !(rule.forward && only_returns)) {
            let when = match &rule.when {
                Condition::Judged(prose) => prose.as_str(),
                Condition::Expr(expr) => expr.source(),
                Condition::Silence => "silence",
            };
            let when =
                rule.guard.as_ref().map_or(when.to_owned(), |guard| format!("{when} [{}]", guard.source()));
            edges.push(Edge {
                to: rule.to,
                via: Via::Rule,
                when,
                writes: self.writes([rule.run, step.on_exit, rule.actions].into_iter().flatten()),
            });
        }
        let pipelines = step.on_entry.iter().copied().chain(step.rules.iter().filter_map(|rule| rule.run));
        let carried = playbook.steps.values().flat_map(|from| {
            from.rules.iter().filter(|rule| rule.to == Some(id)).flat_map(|rule| [from.on_exit, rule.actions])
        });
        let routed = playbook.pipelines.values().any(|pipeline| {
            pipeline.lenient && pipeline.steps.iter().any(|call| call.targets().next().is_some())
        });
        for call in pipelines
            .chain(routed.then(|| carried.flatten()).into_iter().flatten())
            .flat_map(|pipeline| &playbook.pipelines[pipeline].steps)
        {
            let by_status =
                call.by_status.iter().map(|(status, route)| (format!("answers {status}"), *route));
            let routes = call
                .ok
                .map(|route| ("succeeds".to_owned(), route))
                .into_iter()
                .chain(by_status)
                .chain(call.failed.map(|route| ("fails".to_owned(), route)));
            for (result, route) in routes {
                if let Route::Go(to) | Route::Retry { then: Some(to), .. } = route {
                    edges.push(Edge {
                        to: Some(to),
                        via: Via::Result,
                        when: format!("{} {result}", playbook.tools[call.tool].id),
                        writes: self.writes(step.on_exit),
                    });
                }
            }
        }
        let (via, when) = if step.turn_budget.is_some() {
            (Via::Budget, "the turn budget is spent, or a tool fails")
        } else {
            (Via::Result, "a tool fails")
        };
        edges.extend(step.on_failure.map(|to| Edge {
            to: Some(to),
            via,
            when: when.to_owned(),
            writes: self.writes(step.on_exit),
        }));
        let cut_short = playbook
            .interrupts
            .iter()
            .any(|interrupt| interrupt.to == id && interrupt.resume == Resume::Never);
        if step.ends_on_entry()
            || step.outcome.is_some() && cut_short && !edges.iter().any(|edge| edge.to.is_none())
        {
            edges.push(Edge { to: None, via: Via::Rule, when: String::new(), writes: Vec::new() });
        }
        edges
    }

    /// The moves from a step.
    pub fn edges(&self, from: StepId) -> impl Iterator<Item = &Edge> {
        let step = &self.playbook.steps[from];
        // A last step that has nothing to wait for is over before anything can lead away from it.
        let waits = !step.ends_on_entry() || step.hard || !step.on_entry.is_empty();
        let open = move |edge: &&Edge| {
            waits && edge.to != Some(from) && !(step.uninterruptible && edge.via == Via::Interrupt)
        };
        self.own[from].iter().chain(self.global.iter().filter(open))
    }

    /// The tools that write on entering a step.
    pub fn entry_writes(&self, step: StepId) -> Vec<String> {
        self.writes(self.playbook.steps[step].on_entry.iter().copied())
    }

    fn writes(&self, pipelines: impl IntoIterator<Item = PipelineId>) -> Vec<String> {
        let tools = pipelines
            .into_iter()
            .flat_map(|pipeline| &self.playbook.pipelines[pipeline].steps)
            .map(|call| &self.playbook.tools[call.tool]);
        tools.filter(|tool| tool.writes).map(|tool| tool.id.clone()).collect()
    }
}
