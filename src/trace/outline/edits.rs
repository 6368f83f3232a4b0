//! Improves a closed path by small edits. Each is fitted to the picture with its neighbours, and
//! kept if it saves more numbers than its error costs, or more error than its numbers cost.

use kurbo::{Line, Point};

use super::chain::Chain;
use super::field::{Field, Figure, Lifted};
use super::segment::{Segment, flatten};

const ITERATIONS: usize = 12;
/// An edit must gain this much, in numbers, so that two of them never undo each other for ever.
const LEAST_GAIN: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Moves points only.
    Relax,
    /// Also joins and drops segments.
    Simplify,
    /// Also splits them, and changes their degree.
    Rework,
}

pub fn improve(
    ring: &mut Vec<Segment>,
    field: &mut Field,
    effort: Effort,
    go_on: &dyn Fn() -> bool,
) {
    let mut path = Path {
        unsettled: vec![true; ring.len()],
        ring,
        field,
    };
    for _ in 0..if effort == Effort::Relax { 1 } else { 10 } {
        let mut index = 0;
        while index < path.ring.len() && go_on() {
            if std::mem::take(&mut path.unsettled[index]) {
                index = path.edit(index, effort);
            }
            index += 1;
        }
    }
}

struct Path<'a> {
    ring: &'a mut Vec<Segment>,
    /// Whether something has changed near each segment since edits were last tried there.
    unsettled: Vec<bool>,
    field: &'a mut Field,
}

impl Path<'_> {
    /// Tries the edits at one segment, and returns the place of the last one that was dealt with.
    fn edit(&mut self, index: usize, effort: Effort) -> usize {
        let count = self.ring.len();
        let first = index + count - 1;
        let at = |offset: usize| self.ring[(first + offset) % count];
        let span = count.min(4);
        let tangents = (count > span).then(|| [at(count - 1).arriving(), at(span).leaving()]);
        let old = Chain {
            segments: (0..span).map(at).collect(),
            tangents,
        };
        let lifted = Lifted::new(&old.polyline());
        let (mut best, mut bar) = self.field.fit(&lifted, old, f64::INFINITY, 4).unzip();
        let Some(relaxed) = &best else { return index };
        let mut is_edited = false;
        for segments in edits(&relaxed.segments, tangents.is_none(), effort) {
            let needed = bar.unwrap_or_default() - LEAST_GAIN * self.field.price;
            if let Some((chain, total)) =
                self.field
                    .fit(&lifted, Chain { segments, tangents }, needed, ITERATIONS)
            {
                (best, bar, is_edited) = (Some(chain), Some(total), true);
            }
        }
        let Some(best) = best else { return index };
        self.field.replace(&lifted, &best.polyline());
        if !is_edited {
            for (offset, segment) in best.segments.into_iter().enumerate() {
                self.ring[(first + offset) % count] = segment;
            }
            return index;
        }
        let (start, added) = (first % count, best.segments.len());
        // Turning the ring back keeps the sweep's place, unless the chain ran over its end.
        self.ring.rotate_left(start);
        self.unsettled.rotate_left(start);
        self.ring.splice(..span, best.segments);
        self.unsettled.splice(..span, vec![true; added]);
        let before = if index == 0 {
            0
        } else {
            start.min(count - span)
        };
        self.ring.rotate_right(before);
        self.unsettled.rotate_right(before);
        before + 1
    }
}

/// Other ways to draw a chain, which differ at its second segment.
fn edits(chain: &[Segment], is_ring: bool, effort: Effort) -> Vec<Vec<Segment>> {
    let mut edits = vec![];
    if effort == Effort::Relax || chain.len() < 2 {
        return edits;
    }
    let with = |range: std::ops::Range<usize>, new: &[Segment]| {
        [&chain[..range.start], new, &chain[range.end..]].concat()
    };
    if chain.len() > 2 {
        let (both, degrees) = (flatten(&chain[1..3]), chain[1].degree() + chain[2].degree());
        for degree in 1..=degrees.min(3) {
            edits.push(with(1..3, &[Segment::through(&both, degree)]));
        }
        edits.extend(meetings(&chain[..3]).map(|meeting| {
            let ends = [
                ending_at(chain[0], &chain[1], meeting),
                ending_at(chain[2].reversed(), &chain[1].reversed(), meeting).reversed(),
            ];
            with(0..3, &ends)
        }));
    }
    if effort == Effort::Rework {
        let (own, degree) = (flatten(&chain[1..2]), chain[1].degree());
        edits.extend(
            (1..=3)
                .filter(|&other| other != degree)
                .map(|other| with(1..2, &[Segment::through(&own, other)])),
        );
        if chain[1].reach() > 2.0 {
            let halves = chain[1].halves();
            edits.push(with(1..2, &halves));
            if degree > 1 {
                edits.push(with(
                    1..2,
                    &halves.map(|half| Segment::through(&flatten(&[half]), degree - 1)),
                ));
            }
        }
        if chain.len() > 2 {
            // One curve more or less in a smooth run shifts all its nodes, so they are laid out anew.
            let run = flatten(&chain[..3]);
            let middle = run.len() / 2;
            if chain[..3].iter().map(Segment::degree).sum::<usize>() >= 6 {
                edits.push(with(
                    0..3,
                    &[&run[..=middle], &run[middle..]].map(|part| Segment::through(part, 3)),
                ));
            }
        }
    }
    edits.retain(|edit| !is_ring || edit.iter().map(Segment::degree).sum::<usize>() >= 3);
    edits
}

/// Where the outer two of three segments might meet without the middle one: at its middle, or in a corner.
fn meetings(three: &[Segment]) -> impl Iterator<Item = Point> + use<> {
    let (start, end, middle) = (three[1].start(), three[1].end(), three[1].at(0.5));
    let corner = Line::new(start - three[0].arriving(), start)
        .crossing_point(Line::new(end, end + three[2].leaving()))
        .filter(|corner| (0.3..4.0 + 2.0 * three[1].reach()).contains(&corner.distance(middle)));
    std::iter::once(middle).chain(corner)
}

/// A segment drawn on to a point on or near the next one.
fn ending_at(segment: Segment, next: &Segment, end: Point) -> Segment {
    let mut polyline = flatten(&[segment]);
    if end == next.at(0.5) {
        polyline.push(next.at(0.25));
    }
    polyline.push(end);
    Segment::through(&polyline, segment.degree())
}
