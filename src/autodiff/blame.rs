//! Finds the jump that makes a hard edge.
//!
//! Given a point on an edge, the jump to blame is the one whose own argument crosses its threshold
//! nearest by, in pixels. Derivatives against the screen, carried forward, turn each argument into that
//! distance. A jump that only passes another on has no derivative, so a chain is seen through to its start.

use super::jumps::{Family, past_jump};
use super::product::plus;
use super::rules::{RuleOptions, Rules};
use crate::ir::{
    Builder, Copier, Def, Folding, Node, NodeMap, Outline, Pass, Program, Region, Value, X, Y,
};

/// The outputs of a blame program, in order.
#[derive(Clone, Copy)]
pub enum Blame {
    /// The nearest jump's argument less its threshold. Its derivative tells how the edge moves.
    Past,
    /// The derivatives of that against the screen; both 0 if there is no jump.
    DerivativeX,
    DerivativeY,
    /// The jump's [`Family`], as an integer.
    Family,
}

/// The program that blames among the jumps that wires move, if there are any.
pub fn blame(program: &Program, folding: Folding) -> Option<Program> {
    let (outline, graph) = (Outline::new(program), &program.graph);
    let rules = Rules::new(&outline, RuleOptions::default());
    let wired = rules.moved_by(|node| graph.reads_wire(node));
    let spatial = rules.moved_by(|node| matches!(graph[node], Def::Column(X | Y)));
    let mut suspects = NodeMap::new(graph, false);
    for &node in outline.live() {
        suspects[node] = Family::of(graph[node]).is_some()
            && [&wired, &spatial]
                .iter()
                .all(|set| outline.reads(node, set));
    }
    outline.live().iter().find(|&&node| suspects[node])?;

    let builder = Builder::after(graph, folding);
    let zero = builder.float(0.0);
    let nearest = [zero, zero, zero, zero, builder.float(f32::MAX)];
    let mut pass = Blaming {
        rules,
        spatial,
        suspects,
        derivatives: NodeMap::new(graph, [zero; 2]),
        nearest,
    };
    Copier::new(&outline, &builder).outputs(&mut pass);
    Some(builder.finish(pass.nearest[..4].iter().copied()))
}

struct Blaming<'b> {
    rules: Rules<'b>,
    spatial: NodeMap<bool>,
    suspects: NodeMap<bool>,
    derivatives: NodeMap<[Value<'b>; 2]>,
    /// The [`Blame`] so far, and last the square of its distance.
    nearest: [Value<'b>; 5],
}

impl<'b> Pass<'b> for Blaming<'b> {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let def = copier.from.graph[node];
        if let Def::Loop(region) = def {
            return self.through_loop(copier, region);
        }
        let copy = copier.copy(self, node);
        copier.set(node, copy);
        if self.spatial[node] {
            self.derivatives[node] = match def {
                Def::Column(column) => {
                    [X, Y].map(|axis| copier.to.float(f32::from(axis == column)))
                }
                Def::Result { of, value } => {
                    self.derivatives[value].map(|derivative| copier.get(of).result(derivative))
                }
                _ => self.chain(copier, node),
            };
        }
        if self.suspects[node] {
            self.consider(copier, node);
        }
        copy
    }
}

impl<'b> Blaming<'b> {
    fn chain(&self, copier: &Copier<'b>, node: Node) -> [Value<'b>; 2] {
        let mut sums = [copier.to.float(0.0); 2];
        for (place, source) in self
            .rules
            .sources(node)
            .into_iter()
            .filter(|&(_, source)| self.spatial[source])
        {
            let partial = self.rules.partial(copier, node, place);
            let factor = partial.factor.value();
            for (sum, inner) in sums.iter_mut().zip(self.derivatives[source]) {
                *sum = match partial.when {
                    Some(when) => plus(*sum, when.select(inner * factor, 0.0)),
                    None => inner.fma(factor, *sum),
                };
            }
        }
        sums
    }

    fn consider(&mut self, copier: &Copier<'b>, node: Node) {
        let def = copier.from.graph[node];
        let derivatives = def.operands().map(|operand| self.derivatives[operand]);
        let [x, y] = derivatives
            .reduce(|first, last| [last[0] - first[0], last[1] - first[1]])
            .expect("a jump has an operand");
        let past = past_jump(copier, node);
        let distance = past * past / x.fma(x, y * y);
        let family = copier
            .to
            .bits(Family::of(def).expect("a suspect jumps") as u32);
        self.prefer(
            distance.less(self.nearest[4]),
            [past, x, y, family, distance],
        );
    }

    fn prefer(&mut self, condition: Value<'b>, found: [Value<'b>; 5]) {
        self.nearest =
            std::array::from_fn(|field| condition.select(found[field], self.nearest[field]));
    }

    fn through_loop(&mut self, copier: &mut Copier<'b>, old: Region) -> Value<'b> {
        let (outline, builder) = (copier.from, copier.to);
        let region = builder.open_loop();
        copier.carry(old, region);
        let spatial: Vec<Node> = outline
            .of(old)
            .carried
            .iter()
            .copied()
            .filter(|&carried| self.spatial[carried])
            .collect();
        for &carried in &spatial {
            self.derivatives[carried] = self.derivatives[outline.graph.carried(carried)[0]]
                .map(|first| builder.carry(region, first));
        }
        let before = self.nearest;
        let carried = before.map(|first| builder.carry(region, first));
        self.nearest = carried;

        copier.region(self, old);
        for &carried in &spatial {
            let next = self.derivatives[outline.graph.carried(carried)[1]];
            self.derivatives[carried]
                .into_iter()
                .zip(next)
                .for_each(|(derivative, next)| derivative.then(next));
        }
        let after = std::mem::replace(&mut self.nearest, before);
        carried
            .into_iter()
            .zip(after)
            .for_each(|(field, next)| field.then(next));
        let run = copier.close(old);
        if after != carried {
            self.prefer(
                copier.get(outline.graph[old].enter),
                after.map(|field| run.result(field)),
            );
        }
        run
    }
}
