//! Which nodes of a program matter, by region, and what flows into them.

use super::{Def, Graph, Node, NodeMap, Program, Region};

/// The live nodes of a program. Dead code is whatever an outline leaves out.
pub struct Outline<'p> {
    pub program: &'p Program,
    pub graph: &'p Graph,
    live: Vec<Node>,
    regions: Vec<Contents>,
}

/// The live nodes that belong to one region, each list in the order of the graph.
#[derive(Clone, Default)]
pub struct Contents {
    /// What is computed here. An inner loop is one node.
    pub body: Vec<Node>,
    pub carried: Vec<Node>,
    pub iteration: Option<Node>,
    /// The nodes outside that read this loop: its results, its last iteration and its tape.
    pub readers: Vec<Node>,
}

impl<'p> Outline<'p> {
    pub fn new(program: &'p Program) -> Self {
        let graph = &program.graph;
        let mut is_live = NodeMap::new(graph, false);
        let mut pending = program.outputs.clone();
        pending.extend(
            graph
                .nodes()
                .filter(|&node| matches!(graph[node], Def::Accumulate { .. })),
        );
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut is_live[node], true) {
                continue;
            }
            pending.extend(graph[node].operands());
            match graph[node] {
                Def::Carried(..) => pending.extend(graph.carried(node)),
                Def::Loop(region) => pending.extend([graph[region].enter, graph[region].again]),
                _ => {}
            }
            if !matches!(graph.owner(node), Region::SETUP | Region::SAMPLE) {
                pending.push(graph[graph.owner(node)].node);
            }
        }

        let live: Vec<Node> = graph.nodes().filter(|&node| is_live[node]).collect();
        let mut regions = vec![Contents::default(); graph.region_count()];
        for &node in &live {
            let contents = &mut regions[graph.owner(node).index()];
            match graph[node] {
                Def::Carried(..) => contents.carried.push(node),
                Def::Iteration(_) => contents.iteration = Some(node),
                _ => contents.body.push(node),
            }
            if let Def::Result { of, .. } | Def::LastIteration { of } | Def::Recall { of, .. } =
                graph[node]
            {
                regions[graph.region_of(of).index()].readers.push(node);
            }
        }
        Outline {
            program,
            graph,
            live,
            regions,
        }
    }

    pub fn live(&self) -> &[Node] {
        &self.live
    }

    pub fn of(&self, region: Region) -> &Contents {
        &self.regions[region.index()]
    }

    /// A loop's results, each with the value inside the loop that it reads.
    pub fn results(&self, region: Region) -> impl Iterator<Item = (Node, Node)> {
        self.of(region)
            .readers
            .iter()
            .filter_map(|&reader| match self.graph[reader] {
                Def::Result { value, .. } => Some((reader, value)),
                _ => None,
            })
    }

    /// The values within a loop that are read from its tape, each as often as it is.
    pub fn recalled(&self, region: Region) -> impl Iterator<Item = Node> {
        self.of(region)
            .readers
            .iter()
            .filter_map(|&reader| match self.graph[reader] {
                Def::Recall { value, .. } => Some(value),
                _ => None,
            })
    }

    /// The least set of nodes that is closed under `holds`, which sees the set so far.
    pub fn spread(&self, holds: impl Fn(Node, &NodeMap<bool>) -> bool) -> NodeMap<bool> {
        let mut set = NodeMap::new(self.graph, false);
        loop {
            let mut carried_grew = false;
            for &node in &self.live {
                set[node] = set[node] || holds(node, &set);
            }
            // Only carried values read later nodes, so only they can call for another round.
            for &node in self.regions.iter().flat_map(|contents| &contents.carried) {
                if !set[node] && holds(node, &set) {
                    (set[node], carried_grew) = (true, true);
                }
            }
            if !carried_grew {
                return set;
            }
        }
    }

    /// `starts`, and every node that they are computed from by way of the operands that `through` gives.
    pub fn upstream<I: Iterator<Item = Node>>(
        &self,
        starts: impl IntoIterator<Item = Node>,
        through: impl Fn(Node) -> I,
    ) -> NodeMap<bool> {
        let (mut set, mut pending) = (NodeMap::new(self.graph, false), Vec::from_iter(starts));
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut set[node], true) {
                pending.extend(through(node));
            }
        }
        set
    }

    /// Whether any value that `node` is computed from is in `set`, conditions of loops included.
    pub fn reads(&self, node: Node, set: &NodeMap<bool>) -> bool {
        match self.graph[node] {
            Def::Carried(..) => self.graph.carried(node).iter().any(|&source| set[source]),
            Def::Loop(region) => set[self.graph[region].enter] || set[self.graph[region].again],
            def => def.operands().any(|operand| set[operand]),
        }
    }

    /// The nodes that can differ between samples that are computed together.
    pub fn varying(&self) -> NodeMap<bool> {
        self.spread(|node, set| match self.graph[node] {
            Def::Column(_) => true,
            Def::LastIteration { .. } => false,
            Def::Recall { value, .. } => set[value],
            _ => self.reads(node, set),
        })
    }
}
