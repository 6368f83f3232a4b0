//! Tells the general helpers of a shader, whose numbers belong to a formula, from its scene.

use rustc_hash::FxHashMap;

use super::colours::Paint;
use super::known::FORMULAS;
use crate::source::flow::{Expr, Flow};
use crate::source::outline::Function;

const HASH_WORDS: [&str; 4] = ["hash", "rand", "rnd", "permute"];
/// Parts of the names of functions that are copied from shader to shader.
const STANDARD_WORDS: [&str; 22] = [
    "noise",
    "fbm",
    "simplex",
    "perlin",
    "smin",
    "smax",
    "smoothmin",
    "smoothunion",
    "hsv",
    "hsl",
    "hsb",
    "hue",
    "srgb",
    "oklab",
    "luma",
    "normal",
    "lookat",
    "ease",
    "remap",
    "saturate",
    "bayer",
    "hex",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Helper {
    #[default]
    Scene,
    /// It has few numbers of its own, and they are round.
    Plain,
    /// By its name, or by having several parameters and only round numbers, a general formula.
    Formula,
    Hash,
}

pub(super) struct Helpers {
    /// By the token of the function's name, with 0 for what is in no function.
    found: FxHashMap<usize, (Helper, Vec<f32>)>,
}

impl Helpers {
    pub fn new(flow: &Flow, paints: &FxHashMap<usize, Paint>) -> Self {
        let mut numbers = FxHashMap::<usize, Vec<Expr>>::default();
        for expr in flow.expressions().filter(|expr| expr.number().is_some()) {
            numbers.entry(key(expr)).or_default().push(expr);
        }
        let about = |(key, numbers): (usize, Vec<Expr>)| {
            let sizes: Vec<f32> = numbers
                .iter()
                .filter_map(|expr| expr.number())
                .map(f32::abs)
                .collect();
            let is_whole = |set: &&&[f32]| set.iter().all(|number| sizes.contains(number));
            let copied = FORMULAS
                .iter()
                .filter(is_whole)
                .flat_map(|set| set.iter().copied());
            let is_painted = numbers.iter().any(|expr| {
                paints
                    .get(&expr.id)
                    .is_some_and(|paint| paint.channel.is_some())
            });
            let helper = (numbers[0].function()).map_or(Helper::Scene, |function| {
                classify(flow, function, &sizes, is_painted)
            });
            // Round numbers meet by chance in a scene.
            let is_telling =
                |number: &f32| helper != Helper::Scene || !is_round(*number) && *number != 15.0;
            (key, (helper, copied.filter(is_telling).collect()))
        };
        Helpers {
            found: numbers.into_iter().map(about).collect(),
        }
    }

    /// What sort of function a number stands in.
    pub fn around(&self, number: Expr) -> Helper {
        self.found[&key(number)].0
    }

    /// Whether a number belongs to one of the [`FORMULAS`].
    pub fn is_copied(&self, number: Expr) -> bool {
        (number.number()).is_some_and(|value| self.found[&key(number)].1.contains(&value.abs()))
    }
}

fn key(expr: Expr) -> usize {
    expr.function().map_or(0, |function| function.name)
}

fn classify(flow: &Flow, function: &Function, sizes: &[f32], is_painted: bool) -> Helper {
    let name = flow.code.text(function.name);
    let lowercase = name.to_lowercase().replace('_', "");
    let is_called = |words: &[&str]| words.iter().any(|word| lowercase.contains(word));
    let is_odd = |size: f32| !is_round(size) && !is_computed(size);
    let odd = sizes.iter().filter(|&&size| is_odd(size)).count();
    // A noise numbers its cells with large whole numbers.
    let fractional = sizes
        .iter()
        .filter(|&&size| is_odd(size) && size.fract() != 0.0)
        .count();
    let scrambles = flow.results(name).all(|result| result.applies(&["fract"]))
        && flow.results(name).next().is_some()
        && sizes.iter().any(|&size| size > 10.0 && size.fract() != 0.0);
    if name == "mainImage" || flow.calls(name).next().is_none() {
        Helper::Scene
    } else if HASH_WORDS.iter().any(|word| lowercase.starts_with(word))
        || is_called(&["hash"])
        || scrambles
    {
        Helper::Hash
    } else if is_called(&STANDARD_WORDS) && (!is_painted || odd == 0) && fractional <= 3 {
        Helper::Formula
    } else if is_painted || odd > usize::from(sizes.len() > 4) {
        Helper::Scene
    } else if function.parameters.len() > 1 && odd == 0 {
        Helper::Formula
    } else {
        Helper::Plain
    }
}

/// Whether a formula would have a number of this size.
pub(super) fn is_round(size: f32) -> bool {
    [0.25, 0.5, 0.75, 1.5].contains(&size) || size.fract() == 0.0 && size <= 10.0
}

/// Whether a number has more digits than anybody chooses by eye.
pub(super) fn is_computed(size: f32) -> bool {
    digits(size) > 5
}

/// How many significant digits it takes to write a number.
pub(super) fn digits(value: f32) -> usize {
    let text = format!("{value:e}");
    text.chars()
        .take_while(|&c| c != 'e')
        .filter(char::is_ascii_digit)
        .count()
}
