//! The ways through a graph. A way visits no step twice, so a loop adds none.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use num_bigint::BigUint;

use super::{Edge, Graph, Via};
use crate::StepId;

/// Counting the ways through a tangle can take exponential time. After this many edge visits it stops.
const MOST_WORK: usize = 30_000_000;

/// Each step on a way, with the edge that leaves it.
pub type Route<'g> = Vec<(StepId, &'g Edge)>;

/// How many ways there are.
#[derive(Debug)]
pub struct Tally {
    /// By the step at which they end.
    pub ways: BTreeMap<StepId, BigUint>,
    /// If not, each count is a lower bound.
    pub exact: bool,
}

type Counts = Rc<BTreeMap<StepId, BigUint>>;

struct Counter<'g> {
    graph: &'g Graph<'g>,
    stop_at: Option<StepId>,
    component: Vec<usize>,
    visited: Vec<bool>,
    /// The ways on from a step depend only on which steps of its own loop can still be reached.
    known: HashMap<(StepId, Vec<StepId>), Counts>,
    work: usize,
}

impl<'g> Graph<'g> {
    /// Counts the ways to the conversation's end, or to `stop_at`.
    pub fn count(&'g self, stop_at: Option<StepId>) -> Tally {
        let visited = vec![false; self.own.len()];
        let mut counter = Counter {
            graph: self,
            stop_at,
            component: self.components(),
            visited,
            known: HashMap::new(),
            work: 0,
        };
        let mut ways = BTreeMap::clone(&counter.from(self.playbook.initial));
        let exact = counter.work <= MOST_WORK;
        for step in (0..self.own.len()).filter(|step| !exact && self.ends(*step, stop_at)) {
            self.shortest(step, None).into_iter().for_each(|_| _ = ways.entry(step).or_insert(1u32.into()));
        }
        Tally { ways, exact }
    }

    fn ends(&self, step: StepId, stop_at: Option<StepId>) -> bool {
        stop_at.map_or_else(|| self.own[step].iter().any(|edge| edge.to.is_none()), |stop| stop == step)
    }

    /// The first `most` ways to a step.
    pub fn ways_to(&'g self, goal: StepId, most: usize) -> Vec<Route<'g>> {
        let mut found = Vec::new();
        self.extend(self.playbook.initial, goal, &mut Vec::new(), &mut found, most);
        found
    }

    fn extend(
        &'g self,
        at: StepId,
        goal: StepId,
        route: &mut Route<'g>,
        found: &mut Vec<Route<'g>>,
        most: usize,
    ) {
        if at == goal {
            return found.push(route.clone());
        }
        let has_choice = self.edges(at).nth(1).is_some();
        for (edge, to) in self.edges(at).filter_map(|edge| Some((edge, edge.to?))) {
            route.push((at, edge));
            let mut taken = vec![false; self.own.len()];
            route.iter().for_each(|(step, _)| taken[*step] = true);
            // Only a turn that can still reach the goal is followed, so the time goes by the ways listed.
            if found.len() < most
                && !taken[to]
                && (!has_choice
                    || self.search(to, goal, |_, edge| edge.to.is_some_and(|to| !taken[to])).is_some())
            {
                self.extend(to, goal, route, found, most);
            }
            route.pop();
        }
    }

    /// The shortest way to `goal`. With `unpassed`, one that never leaves that step by one of its own rules.
    pub fn shortest(&'g self, goal: StepId, unpassed: Option<StepId>) -> Option<Route<'g>> {
        self.search(self.playbook.initial, goal, |from, edge| {
            Some(from) != unpassed || !matches!(edge.via, Via::Rule | Via::Result)
        })
    }

    fn search(
        &'g self,
        start: StepId,
        goal: StepId,
        allowed: impl Fn(StepId, &Edge) -> bool,
    ) -> Option<Route<'g>> {
        let mut came_by: Vec<Option<(StepId, &Edge)>> = vec![None; self.own.len()];
        let mut pending = VecDeque::from([start]);
        while let Some(at) = pending.pop_front() {
            if at == goal {
                let mut route: Route =
                    std::iter::successors(came_by[goal], |(from, _)| came_by[*from]).collect();
                route.reverse();
                return Some(route);
            }
            for edge in self.edges(at).filter(|edge| allowed(at, edge)) {
                if let Some(to) = edge.to.filter(|to| *to != start && came_by[*to].is_none()) {
                    came_by[to] = Some((at, edge));
                    pending.push_back(to);
                }
            }
        }
        None
    }

    /// The groups of steps that a conversation can go round, by their own moves.
    pub fn loops(&self) -> Vec<Vec<StepId>> {
        let mut groups = BTreeMap::<usize, Vec<StepId>>::new();
        let next = |step: StepId| self.own[step].iter().filter_map(|edge| edge.to).collect();
        components(self.own.len(), next)
            .into_iter()
            .enumerate()
            .for_each(|(step, group)| groups.entry(group).or_default().push(step));
        let mut loops: Vec<_> = groups
            .into_values()
            .filter(|group| group.len() > 1 || next(group[0]).contains(&group[0]))
            .collect();
        loops.sort();
        loops
    }

    fn components(&self) -> Vec<usize> {
        components(self.own.len(), |step| self.edges(step).filter_map(|edge| edge.to).collect())
    }
}

impl Counter<'_> {
    fn from(&mut self, step: StepId) -> Counts {
        let graph = self.graph;
        self.visited[step] = true;
        let key = (step, self.still_open(step));
        let counts = self.known.get(&key).cloned().unwrap_or_else(|| {
            let mut counts =
                BTreeMap::from_iter(graph.ends(step, self.stop_at).then(|| (step, BigUint::from(1u32))));
            for to in graph.edges(step).filter_map(|edge| edge.to) {
                if !self.visited[to] && self.stop_at != Some(step) && self.work <= MOST_WORK {
                    self.from(to).iter().for_each(|(end, ways)| *counts.entry(*end).or_default() += ways);
                }
            }
            Rc::clone(self.known.entry(key).or_insert(Rc::new(counts)))
        });
        self.visited[step] = false;
        counts
    }

    fn still_open(&mut self, step: StepId) -> Vec<StepId> {
        let (mut open, mut next) = (vec![step], 0);
        while let Some(&at) = open.get(next) {
            for to in self.graph.edges(at).filter_map(|edge| edge.to) {
                self.work += 1;
                if self.component[to] == self.component[step]
                    && !std::mem::replace(&mut self.visited[to], true)
                {
                    open.push(to);
                }
            }
            next += 1;
        }
        open[1..].iter().for_each(|reached| self.visited[*reached] = false);
        open.sort_unstable();
        open
    }
}

/// For each step, a number that it shares with the steps that it can both reach and be reached from (Kosaraju).
fn components(count: usize, next: impl Fn(StepId) -> Vec<StepId>) -> Vec<usize> {
    let (mut finished, mut seen, mut before) = (Vec::new(), vec![false; count], vec![Vec::new(); count]);
    let mut pending: Vec<_> = (0..count).map(|step| (step, false)).collect();
    while let Some((step, leaving)) = pending.pop() {
        if leaving {
            finished.push(step);
        } else if !std::mem::replace(&mut seen[step], true) {
            pending.push((step, true));
            for to in next(step) {
                before[to].push(step);
                pending.push((to, false));
            }
        }
    }
    let mut group = vec![usize::MAX; count];
    for root in finished.into_iter().rev() {
        let mut pending = vec![root];
        while let Some(step) = pending.pop() {
            if group[step] == usize::MAX {
                group[step] = root;
                pending.extend(&before[step]);
            }
        }
    }
    group
}
