//! Makes a fit easy to read: puts back the wires that did not need to move, and drops the digits
//! that do not show. The quadratic model proposes, and the measured loss decides.

use nalgebra::DVector;

use super::Session;
use super::descent::{Descent, loss_or_infinity};
use super::objective::{Detail, Level, Normal, Objective};
use super::parameters::{Parameter, Parameters};
use super::{MOST_DENSE_WIRES, search};
use crate::engine::RunError;

/// The share by which each stage may raise the loss: 0.04 dB.
const TOLERANCE: f64 = 0.01;
/// A loss far below that of rounding to 8 bits is not worth digits.
const NEGLIGIBLE: f64 = 1e-8;

/// The samples on which a draft is made, and on which it is judged.
const DRAFT_SAMPLES: [usize; 2] = [32 * 32, 96 * 96];
const MOST_SHORTENED_SINGLY: usize = 64;
/// The model overrates small moves of hard edges, which may change no pixel at all, so the first
/// proposal allows at least this much.
const BOLDEST: f64 = 1e-5;

/// `sparse` asks for as few wires as will do to be moved. When time runs out, less is tidied.
pub fn tidy(
    objective: &Objective,
    parameters: &Parameters,
    session: &Session,
    fitted: &[f32],
    sparse: bool,
) -> Result<Vec<f32>, RunError> {
    let mut tidy = Tidy {
        objective,
        session,
        values: fitted.to_vec(),
    };
    match tidy.run(parameters, sparse) {
        Ok(()) | Err(RunError::Interrupted | RunError::Endless(_) | RunError::TapeFull) => {
            Ok(tidy.values)
        }
        Err(error) => Err(error),
    }
}

struct Tidy<'a> {
    objective: &'a Objective,
    session: &'a Session<'a>,
    values: Vec<f32>,
}

impl Tidy<'_> {
    fn run(&mut self, parameters: &[Parameter], sparse: bool) -> Result<(), RunError> {
        let moved = |values: &[f32]| {
            parameters
                .iter()
                .filter(|parameter| values[parameter.wire] != parameter.start)
                .cloned()
                .collect::<Vec<_>>()
        };
        let seed = self.session.settings.seed;
        let judge = self.objective.level(search::finest(0), seed);
        let model = self.objective.level(
            Detail::sharp(search::finest(parameters.len()).samples.min(96 * 96)),
            seed,
        );
        if sparse && parameters.len() <= MOST_DENSE_WIRES {
            // A draft on few samples does most of the work, in case time runs out.
            let [draft_model, draft_judge] =
                DRAFT_SAMPLES.map(|samples| self.objective.level(Detail::sharp(samples), seed));
            self.put_back(&moved(&self.values), &[(&draft_model, 4)], &draft_judge)?;
            self.put_back(&moved(&self.values), &[(&model, 5), (&judge, 3)], &judge)?;
        }
        self.shorten(&moved(&self.values), &model, &judge)?;
        self.shorten_singly(&moved(&self.values), &judge)
    }

    /// A wire at a time, by measurement alone: slower, but not held back by the most delicate wire.
    fn shorten_singly(&mut self, moved: &[Parameter], judge: &Level) -> Result<(), RunError> {
        let limit =
            (1.0 + TOLERANCE) * self.objective.score(judge, &self.values)?.loss + NEGLIGIBLE;
        for parameter in moved
            .iter()
            .filter(|_| moved.len() <= MOST_SHORTENED_SINGLY)
        {
            let (mut values, value) = (self.values.clone(), self.values[parameter.wire]);
            let near = shorter(parameter, value)
                .filter(|short| (short - value).abs() < 0.01 * parameter.scale_at(value));
            for short in near.take_while(|&short| short != value) {
                values[parameter.wire] = short;
                if loss_or_infinity(self.objective, judge, &values)? <= limit {
                    self.values = values;
                    break;
                }
            }
        }
        Ok(())
    }

    fn descent<'d>(&'d self, parameters: &'d [Parameter], values: Vec<f32>) -> Descent<'d> {
        Descent::new(self.objective, self.session, parameters, values)
    }

    /// Takes the first proposal that does not hurt. Each is made for a smaller allowance of loss.
    fn try_proposals(
        &mut self,
        judge: &Level,
        propose: impl Fn(&Self, f64) -> Result<Vec<f32>, RunError>,
    ) -> Result<(), RunError> {
        let loss = self.objective.score(judge, &self.values)?.loss;
        let allowed = TOLERANCE * loss + NEGLIGIBLE;
        for caution in 0..8 {
            let values = propose(self, (4.0 * allowed).max(BOLDEST) / 8f64.powi(caution))?;
            if loss_or_infinity(self.objective, judge, &values)? <= loss + allowed {
                self.values = values;
                break;
            }
        }
        Ok(())
    }

    /// The wires that stay moved make up for the others, in so many steps on each level of `mending`.
    fn put_back(
        &mut self,
        moved: &[Parameter],
        mending: &[(&Level, usize)],
        judge: &Level,
    ) -> Result<(), RunError> {
        let normal = self
            .descent(moved, self.values.clone())
            .normal(mending[0].0)?;
        let moves = DVector::from_iterator(
            moved.len(),
            moved.iter().map(|parameter| {
                let value = self.values[parameter.wire];
                f64::from((value - parameter.start) / parameter.scale_at(value))
            }),
        );
        self.try_proposals(judge, |tidy, allowance| {
            let (mut values, mut kept) = (tidy.values.clone(), vec![]);
            for (parameter, needed) in moved.iter().zip(&fewest_moves(&normal, &moves, allowance)) {
                values[parameter.wire] = parameter.clamp(
                    parameter.start + *needed as f32 * parameter.scale_at(values[parameter.wire]),
                );
                kept.extend((*needed != 0.0).then(|| parameter.clone()));
            }
            let mut descent = tidy.descent(&kept, values);
            for &(level, steps) in mending {
                descent.run(level, steps, 0.05)?;
            }
            Ok(descent.values)
        })
    }

    fn shorten(
        &mut self,
        moved: &[Parameter],
        model: &Level,
        judge: &Level,
    ) -> Result<(), RunError> {
        let curvatures = match moved.len() {
            ..=MOST_DENSE_WIRES => self
                .descent(moved, self.values.clone())
                .normal(model)?
                .curvature
                .diagonal(),
            many => DVector::repeat(many, 1.0 / many as f64),
        };
        self.try_proposals(judge, |tidy, allowance| {
            let mut values = tidy.values.clone();
            for (parameter, curvature) in moved.iter().zip(&curvatures) {
                let value = &mut values[parameter.wire];
                let slack = (allowance / moved.len() as f64 / curvature)
                    .sqrt()
                    .min(0.05) as f32
                    * parameter.scale_at(*value);
                *value = shorter(parameter, *value)
                    .find(|short| (short - *value).abs() <= slack)
                    .unwrap_or(*value);
            }
            Ok(values)
        })
    }
}

/// What might be written in place of `value`, best first: what was typed, then ever more digits.
fn shorter(parameter: &Parameter, value: f32) -> impl Iterator<Item = f32> + use<'_> {
    let rounded = (0..8).filter_map(move |decimals| format!("{value:.decimals$e}").parse().ok());
    [parameter.start, 0.0]
        .into_iter()
        .chain(rounded)
        .filter(|short| parameter.range.contains(short))
}

/// Moves of few parameters that change the picture as `moves` does, to within `allowance`.
///
/// Parameters are eliminated one by one, always the one that the others can best stand in for.
fn fewest_moves(normal: &Normal, moves: &DVector<f64>, mut allowance: f64) -> DVector<f64> {
    let mut curvature = normal.curvature.clone();
    curvature.set_diagonal(
        &curvature
            .diagonal()
            .map(|entry| entry * (1.0 + 1e-5) + 0.1 * allowance),
    );
    let Some(mut inverse) = curvature.cholesky().map(|factors| factors.inverse()) else {
        return moves.clone();
    };
    let (mut moves, mut left): (_, Vec<usize>) = (moves.clone(), (0..moves.len()).collect());
    while let Some((index, cost)) = left
        .iter()
        .map(|&place| moves[place].powi(2) / inverse[(place, place)].abs())
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        && cost <= allowance
    {
        let place = left.swap_remove(index);
        let (column, pivot) = (inverse.column(place).into_owned(), inverse[(place, place)]);
        moves.axpy(-moves[place] / pivot, &column, 1.0);
        inverse.ger(-1.0 / pivot, &column, &column, 1.0);
        allowance -= cost;
    }
    DVector::from_fn(moves.len(), |place, _| {
        if left.contains(&place) {
            moves[place]
        } else {
            0.0
        }
    })
}
