//! Formulas for the sides of a buffer, such as ISF's `max(floor($WIDTH / 4.0), 1.0)`.

use super::lexer::{Language, lex};
use super::limits::NESTING;
use crate::picture::Size;

/// The longest side that a formula can give.
const LONGEST: f64 = 16_384.0;

/// The formula with the `number` of each input in place of its name, if it can be worked out.
pub(super) fn resolved(formula: &str, number: impl Fn(&str) -> Option<f64>) -> Option<String> {
    let formula = formula.replace('$', "");
    let word = |word: &str| number(word).map_or(word.to_owned(), |value| format!("({value:?})"));
    let formula = Vec::from_iter(words(&formula).map(word)).join(" ");
    value(&formula, [1.0; 2]).map(|_| formula)
}

/// The pixels that a resolved formula gives for a picture of some size.
pub(crate) fn pixels(formula: &str, picture: Size) -> u32 {
    let pixels = value(formula, [picture.width, picture.height].map(f64::from));
    pixels.map_or(1, |pixels| pixels.min(LONGEST) as u32).max(1)
}

fn words(formula: &str) -> impl Iterator<Item = &str> {
    let tokens = lex(formula, Language::Glsl).filter(|token| token.is_code());
    tokens.map(|token| &formula[token.span()])
}

fn value(formula: &str, picture: [f64; 2]) -> Option<f64> {
    // So few words cannot nest deeply.
    let words = Some(Vec::from_iter(words(formula))).filter(|words| words.len() <= NESTING)?;
    let mut parser = Parser {
        rest: &words,
        picture,
    };
    parser.sum().filter(|_| parser.rest.is_empty())
}

struct Parser<'a> {
    rest: &'a [&'a str],
    picture: [f64; 2],
}

impl Parser<'_> {
    fn take(&mut self, word: &str) -> Option<()> {
        (_, self.rest) = self
            .rest
            .split_first()
            .filter(|(first, _)| **first == word)?;
        Some(())
    }

    fn sum(&mut self) -> Option<f64> {
        let mut sum = self.product()?;
        while let Some(sign) =
            (self.take("+").map(|()| 1.0)).or_else(|| self.take("-").map(|()| -1.0))
        {
            sum += sign * self.product()?;
        }
        Some(sum)
    }

    fn product(&mut self) -> Option<f64> {
        let mut product = self.operand()?;
        loop {
            if self.take("*").is_some() {
                product *= self.operand()?;
            } else if self.take("/").is_some() {
                product /= self.operand()?;
            } else {
                return Some(product);
            }
        }
    }

    fn operand(&mut self) -> Option<f64> {
        let word = *self.rest.split_off_first()?;
        match word {
            "-" => Some(-self.operand()?),
            "(" => self.sum().filter(|_| self.take(")").is_some()),
            "WIDTH" => Some(self.picture[0]),
            "HEIGHT" => Some(self.picture[1]),
            _ if self.take("(").is_some() => {
                let first = self.sum()?;
                let second = self.take(",").and_then(|()| self.sum());
                self.take(")")?;
                Some(match (word, second) {
                    ("floor", None) => first.floor(),
                    ("ceil", None) => first.ceil(),
                    ("round", None) => first.round(),
                    ("abs", None) => first.abs(),
                    ("sqrt", None) => first.sqrt(),
                    ("min", Some(second)) => first.min(second),
                    ("max", Some(second)) => first.max(second),
                    ("pow", Some(second)) => first.powf(second),
                    _ => return None,
                })
            }
            _ => word.parse().ok(),
        }
    }
}
