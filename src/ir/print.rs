//! Programs as text, for `shaderfit dump`.

use std::fmt::{self, Display, Formatter};

use super::{Def, Node, Outline, Program, Region};

impl Display for Node {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Def {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Def::Const(bits) if f32::from_bits(bits).is_normal() => {
                write!(f, "{:?}", f32::from_bits(bits))
            }
            Def::Const(bits) => write!(f, "{}", bits.cast_signed()),
            Def::Wire(wire) => write!(f, "wire {wire}"),
            Def::Input(input) => write!(f, "input {input}"),
            Def::Column(column) => write!(f, "column {column}"),
            Def::Op(op, _) => write!(f, "{op:?}"),
            Def::Call(func, _) => write!(f, "{func:?}"),
            Def::Load(table, _) => write!(f, "table {} at", table.0),
            Def::Carried(..) => write!(f, "carried"),
            Def::Iteration(_) => write!(f, "iteration"),
            Def::Loop(_) => write!(f, "loop"),
            Def::Result { .. } => write!(f, "result"),
            Def::LastIteration { .. } => write!(f, "last iteration"),
            Def::Recall { .. } => write!(f, "recall"),
            Def::Accumulate { slots, .. } => write!(f, "add to slot {} +", slots.first),
        }?;
        self.operands()
            .try_for_each(|operand| write!(f, " {operand}"))
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let outline = Outline::new(self);
        for (title, region) in [("setup", Region::SETUP), ("sample", Region::SAMPLE)] {
            writeln!(f, "{title}:")?;
            print_region(f, &outline, region, 2)?;
        }
        self.outputs
            .iter()
            .try_for_each(|output| writeln!(f, "  output {output}"))
    }
}

fn print_region(
    f: &mut Formatter,
    outline: &Outline,
    region: Region,
    indent: usize,
) -> fmt::Result {
    let (graph, contents) = (outline.graph, outline.of(region));
    for &node in &contents.carried {
        let [first, next] = graph.carried(node);
        writeln!(f, "{:indent$}{node} = first {first}, then {next}", "")?;
    }
    for &node in contents.iteration.iter().chain(&contents.body) {
        write!(f, "{:indent$}{node} = {}", "", graph[node])?;
        if let Def::Loop(inner) = graph[node] {
            writeln!(
                f,
                " if {}, while {}:",
                graph[inner].enter, graph[inner].again
            )?;
            print_region(f, outline, inner, indent + 2)?;
        } else {
            writeln!(f)?;
        }
    }
    Ok(())
}
