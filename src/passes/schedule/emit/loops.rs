//! The steps of a loop, whose lanes may leave at different iterations.

use super::{Emitter, Mask};
use crate::ir::{Def, Node, Op, Region, TRUE};
use crate::passes::{Source, Step, Var};

impl Emitter<'_> {
    /// Lanes that have left a loop go on iterating with the others, so each result is kept as its lane leaves.
    pub(super) fn repeat(&mut self, region: Region, mask: &mut Mask) {
        let (outline, graph) = (self.outline, self.outline.graph);
        let (enter, again) = (graph[region].enter, graph[region].again);
        let always_entered = graph.constant(enter) == Some(TRUE);
        let [zero, every_lane] = self.truths;
        let id = self.code.tapes.len() as u32;
        let mut tape = vec![];
        for value in outline.recalled(region) {
            self.taped.entry(value).or_insert_with(|| {
                tape.push(self.varying[value]);
                (id, tape.len() as u32 - 1)
            });
        }
        self.code.tapes.push(tape);
        self.loops.insert(region, id);

        let lanes = self.lanes(mask);
        let entering = if always_entered {
            lanes
        } else {
            Some(self.within(lanes, self.vars[enter]))
        };
        let active = self.varying[again]
            .then(|| self.set(true, Source::Copy(entering.unwrap_or(every_lane))));
        if active.is_some() {
            outline
                .results(region)
                .for_each(|(result, _)| self.vars[result] = self.set(true, Source::Copy(zero)));
        }
        let steps = self.nested(|emitter| emitter.iterations(region, id, entering, active));
        match entering {
            Some(any) => self.steps.push(Step::If { any, body: steps }),
            None => self.steps.extend(steps),
        }
        if active.is_none() {
            for (result, value) in outline.results(region) {
                self.vars[result] = self.within(
                    (!always_entered).then(|| self.vars[enter]),
                    self.vars[value],
                );
            }
        }
    }

    /// Puts a value on its loop's tape, if it is recalled.
    pub(super) fn record(&mut self, node: Node) {
        if let Some(&(id, column)) = self.taped.get(&node) {
            self.steps.push(Step::Record {
                id,
                column,
                value: self.vars[node],
            });
        }
    }

    /// `active` holds the lanes still in the loop, if they can leave at different iterations.
    fn iterations(&mut self, region: Region, id: u32, entering: Option<Var>, active: Option<Var>) {
        let (outline, graph) = (self.outline, self.outline.graph);
        let contents = outline.of(region);
        for &carried in &contents.carried {
            self.vars[carried] = self.set(
                self.varying[carried],
                Source::Copy(self.vars[graph.carried(carried)[0]]),
            );
        }
        let test = self.nested(|emitter| {
            contents
                .carried
                .iter()
                .for_each(|&carried| emitter.record(carried));
            if let Some(iteration) = contents.iteration {
                emitter.vars[iteration] = emitter.set(false, Source::Iteration(id));
            }
            emitter.part(region, 0, active.or(entering));
            if let Some(active) = active {
                for (result, value) in outline.results(region) {
                    let kept = emitter.vars[result];
                    emitter.steps.push(Step::Set(
                        kept,
                        Source::Op(Op::Select, [active, emitter.vars[value], kept]),
                    ));
                }
                emitter.steps.push(Step::Set(
                    active,
                    Source::Op(Op::And, [active, emitter.vars[graph[region].again], active]),
                ));
            }
        });
        let body = self.nested(|emitter| {
            emitter.part(region, 1, active.or(entering));
            // Carried values change all at once, so one that feeds another is copied first.
            let mut moves = vec![];
            for &carried in &contents.carried {
                let next = graph.carried(carried)[1];
                let value = match graph[next] {
                    _ if emitter.scopes.updates[next].is_some() => continue,
                    Def::Carried(..) => {
                        emitter.set(emitter.varying[next], Source::Copy(emitter.vars[next]))
                    }
                    _ => emitter.vars[next],
                };
                moves.push(Step::Set(emitter.vars[carried], Source::Copy(value)));
            }
            emitter.steps.extend(moves);
        });
        self.steps.push(Step::Loop {
            id,
            test,
            again: active.unwrap_or(self.vars[graph[region].again]),
            body,
        });
    }
}
