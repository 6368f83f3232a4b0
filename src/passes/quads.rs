//! Resolves `dFdx` and `dFdy` by computing their argument again at the neighbour's coordinate.
//!
//! No sample then needs another, so any set of samples is valid. The program is copied once for
//! each pixel of a 2×2 quad, and whatever no derivative reads is dead.

use super::Passes;
use crate::ir::{Builder, Copier, Def, Func, Outline, Program, Region, Verbatim, X, Y};

pub fn resolve(program: &Program, passes: Passes) -> Option<Program> {
    let outline = Outline::new(program);
    if !looks_across(&outline, Region::SAMPLE) && !looks_across(&outline, Region::SETUP) {
        return None;
    }
    let builder = Builder::after(&program.graph, passes.folding());
    let mut quad = std::array::from_fn(|_| Copier::new(&outline, &builder));
    copy_region(&mut quad, Region::SETUP);
    copy_region(&mut quad, Region::SAMPLE);
    Some(builder.finish(program.outputs.iter().map(|&output| quad[0].get(output))))
}

fn looks_across(outline: &Outline, region: Region) -> bool {
    outline
        .of(region)
        .body
        .iter()
        .any(|&node| match outline.graph[node] {
            Def::Loop(inner) => looks_across(outline, inner),
            def => matches!(def, Def::Call(Func::AcrossX | Func::AcrossY, _)),
        })
}

/// Bit `axis` of an index into `quad` says whether that copy stands across the axis.
fn copy_region(quad: &mut [Copier; 4], region: Region) {
    let (outline, builder) = (quad[0].from, quad[0].to);
    for &node in &outline.of(region).body {
        let copies = match outline.graph[node] {
            def @ Def::Column(axis @ (X | Y)) => {
                let own = builder.add(def);
                let across = own + (1.0 - 2.0 * (own.floor() - 2.0 * (own * 0.5).floor()));
                std::array::from_fn(|pixel| if pixel >> axis & 1 == 1 { across } else { own })
            }
            Def::Call(func @ (Func::AcrossX | Func::AcrossY), [value, _]) => {
                let axis = if func == Func::AcrossX { X } else { Y };
                std::array::from_fn(|pixel| quad[pixel ^ 1 << axis].get(value))
            }
            // The four go through such a loop together, as they do on a GPU.
            Def::Loop(inner) if looks_across(outline, inner) => {
                let shared = builder.open_loop();
                quad.iter_mut().for_each(|pixel| pixel.carry(inner, shared));
                copy_region(quad, inner);
                quad[1..].iter().for_each(|pixel| pixel.hand_on(inner));
                [quad[0].close(inner); 4]
            }
            _ => quad.each_mut().map(|pixel| pixel.copy(&mut Verbatim, node)),
        };
        quad.iter_mut()
            .zip(copies)
            .for_each(|(pixel, copy)| pixel.set(node, copy));
    }
}
