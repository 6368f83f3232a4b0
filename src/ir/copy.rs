//! Passes work by copying a program's live nodes, in order, into a fresh graph.

use super::{Builder, Def, Node, NodeMap, Outline, Program, Region, Value};

/// Decides what each node of the old graph becomes in the new one.
pub trait Pass<'b>: Sized {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        copier.copy(self, node)
    }
}

/// The pass that changes nothing, but folds again and leaves dead code behind.
pub struct Verbatim;

impl Pass<'_> for Verbatim {}

#[derive(Clone)]
pub struct Copier<'b> {
    pub from: &'b Outline<'b>,
    pub to: &'b Builder,
    /// A further condition on entering each loop that is copied.
    pub gate: Value<'b>,
    copies: NodeMap<Node>,
}

impl<'b> Copier<'b> {
    pub fn new(from: &'b Outline<'b>, to: &'b Builder) -> Self {
        Copier {
            from,
            to,
            gate: to.truth(true),
            copies: NodeMap::new(from.graph, Node::default()),
        }
    }

    /// Copies the whole program.
    pub fn run(mut self, pass: &mut impl Pass<'b>) -> Program {
        self.to.finish(self.outputs(pass))
    }

    /// Copies the whole program, and gives its outputs.
    pub fn outputs(&mut self, pass: &mut impl Pass<'b>) -> Vec<Value<'b>> {
        self.region(pass, Region::SETUP);
        self.region(pass, Region::SAMPLE);
        self.from
            .program
            .outputs
            .iter()
            .map(|&output| self.get(output))
            .collect()
    }

    /// The latest copy of a node.
    pub fn get(&self, node: Node) -> Value<'b> {
        self.to.at(self.copies[node])
    }

    pub fn set(&mut self, node: Node, copy: Value) {
        self.copies[node] = copy.node;
    }

    pub fn region(&mut self, pass: &mut impl Pass<'b>, region: Region) {
        for &node in &self.from.of(region).body {
            let copy = pass.rewrite(self, node);
            self.set(node, copy);
        }
    }

    /// Copies one node as it is; `pass` still rewrites the body of a loop.
    pub fn copy(&mut self, pass: &mut impl Pass<'b>, node: Node) -> Value<'b> {
        match self.from.graph[node] {
            Def::Loop(region) => {
                self.carry(region, self.to.open_loop());
                self.region(pass, region);
                self.close(region)
            }
            Def::Accumulate {
                slots,
                index,
                value,
                scale,
                when,
            } => {
                let factors = [value, scale].map(|factor| self.get(factor));
                self.to
                    .accumulate_scaled(slots, self.get(index), factors, self.get(when));
                self.to.bits(0)
            }
            def => self.to.add(def.map(|operand| self.copies[operand])),
        }
    }

    /// Whether a carried value ever changes.
    pub fn changes(&self, carried: Node) -> bool {
        let [first, next] = self.from.graph.carried(carried);
        next != carried && next != first
    }

    /// Makes the open loop `into` carry what the old loop `region` does.
    pub fn carry(&mut self, region: Region, into: Region) {
        let contents = self.from.of(region);
        for &carried in &contents.carried {
            let first = self.get(self.from.graph.carried(carried)[0]);
            self.set(
                carried,
                if self.changes(carried) {
                    self.to.carry(into, first)
                } else {
                    first
                },
            );
        }
        if let Some(iteration) = contents.iteration {
            self.set(iteration, self.to.add(Def::Iteration(into)));
        }
    }

    /// Hands the copied body's values on to the next iteration.
    pub fn hand_on(&self, region: Region) {
        for &carried in self
            .from
            .of(region)
            .carried
            .iter()
            .filter(|&&carried| self.changes(carried))
        {
            self.get(carried)
                .then(self.get(self.from.graph.carried(carried)[1]));
        }
    }

    /// Closes the copy of a loop whose body has been copied.
    pub fn close(&self, region: Region) -> Value<'b> {
        self.hand_on(region);
        let old = &self.from.graph[region];
        self.to
            .close_loop(self.gate & self.get(old.enter), self.get(old.again))
    }
}
