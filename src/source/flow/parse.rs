//! Parses every expression of GLSL or WGSL code, and passes over whatever is not one.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Form, Node};
use crate::source::code::Code;
use crate::source::lexer::{TokenKind, integer_value};
use crate::source::limits;
use crate::source::outline::Outline;
use crate::source::vocabulary::is_assignment;

/// Operators with two operands, from the loosest to the tightest.
const LEVELS: [&[&str]; 9] = [
    &["?"],
    &["||", "^^"],
    &["&&"],
    &["|", "^", "&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn parse<'a>(code: &'a Code, outline: &'a Outline) -> Vec<Node<'a>> {
    let brackets = code.indices().filter(|&at| code.is(at, "("));
    let mut parser = Parser {
        code,
        outline,
        nodes: vec![],
        at: 0,
        depth: 0,
        calls: brackets
            .filter_map(|open| Some((code.callee(open)?, open)))
            .collect(),
        declared: (outline.variables.iter().enumerate())
            .map(|(index, variable)| (variable.name, index))
            .collect(),
    };
    parser.sequence(code.indices());
    parser.nodes
}

struct Parser<'a> {
    code: &'a Code,
    outline: &'a Outline,
    nodes: Vec<Node<'a>>,
    at: usize,
    depth: usize,
    /// For the name of each call, its opening bracket.
    calls: FxHashMap<usize, usize>,
    /// For the name in each declaration, its variable.
    declared: FxHashMap<usize, usize>,
}

impl<'a> Parser<'a> {
    fn add(&mut self, form: Form, token: usize, word: &'a str, operands: &[usize]) -> usize {
        let id = self.nodes.len();
        for (position, &operand) in operands.iter().enumerate() {
            self.nodes[operand].parent = Some((id, position));
        }
        self.nodes.push(Node {
            form,
            word,
            token,
            operands: SmallVec::from_slice(operands),
            parent: None,
        });
        id
    }

    /// The expressions in a run of statements or arguments.
    fn sequence(&mut self, tokens: Range<usize>) -> Vec<usize> {
        let mut found = vec![];
        self.at = tokens.start;
        while self.at < tokens.end {
            let start = self.at;
            found.extend(self.statement());
            self.at = self.at.max(start + 1);
        }
        self.at = tokens.end + 1;
        found
    }

    fn statement(&mut self) -> Option<usize> {
        let token = self.at;
        if let Some(&variable) = self.declared.get(&token) {
            self.at = self.outline.variables[variable].value.as_ref()?.start;
            let form = Form::Assign {
                variable: Some(variable),
                is_whole: true,
            };
            let value = self.expression(0)?;
            return Some(self.add(form, token, self.code.text(token), &[value]));
        }
        if self.code.is(token, "return") {
            self.at += 1;
            let value = self.expression(0)?;
            return Some(self.add(Form::Return, token, "return", &[value]));
        }
        self.expression(0)
    }

    /// An expression whose operators are all of `level` or tighter. Assignments are of level 0.
    fn expression(&mut self, level: usize) -> Option<usize> {
        if self.depth > limits::NESTING {
            return None;
        }
        self.depth += 1;
        let found = self.operand().map(|first| self.operators(first, level));
        self.depth -= 1;
        found
    }

    fn operators(&mut self, mut left: usize, level: usize) -> usize {
        loop {
            let (token, word) = (self.at, self.code.text(self.at));
            let own = LEVELS.iter().position(|words| words.contains(&word));
            let is_assignment = level == 0 && is_assignment(word);
            if !is_assignment && own.is_none_or(|own| own < level) {
                return left;
            }
            self.at += 1;
            let right = match own {
                None | Some(0) => self.expression(0),
                Some(own) => self.expression(own + 1),
            };
            let Some(right) = right else { return left };
            left = match word {
                "=" => self.assign(left, right),
                _ if is_assignment => {
                    let operator = &word[..word.len() - 1];
                    let value = self.add(Form::Operator, token, operator, &[left, right]);
                    self.assign(left, value)
                }
                "?" => {
                    self.at += usize::from(self.code.is(self.at, ":"));
                    let otherwise = self.expression(0).unwrap_or(right);
                    self.add(Form::Operator, token, word, &[left, right, otherwise])
                }
                _ => self.add(Form::Operator, token, word, &[left, right]),
            };
        }
    }

    fn assign(&mut self, target: usize, value: usize) -> usize {
        let inner = |&id: &usize| self.nodes[id].operands.first().copied();
        let name = std::iter::successors(Some(target), inner).last();
        let name = name.unwrap_or(target);
        let Node {
            form, token, word, ..
        } = self.nodes[name];
        let variable = match form {
            Form::Name(variable) => variable,
            _ => None,
        };
        // A plain assignment does not read its target.
        if variable.is_some() && self.nodes[target].parent.is_none() {
            self.nodes[name].form = Form::Name(None);
        }
        let is_whole = name == target;
        self.add(Form::Assign { variable, is_whole }, token, word, &[value])
    }

    /// A number, name, call or bracket, with its signs before it and its fields and indices after.
    fn operand(&mut self) -> Option<usize> {
        let (code, token) = (self.code, self.at);
        let word = code.text(token);
        let mut operand = match word {
            "-" | "+" | "!" | "~" | "++" | "--" => {
                self.at += 1;
                let inner = self.expression(LEVELS.len())?;
                return Some(self.prefix(token, inner));
            }
            "(" => self.sequence(code.inside(token)).pop()?,
            "else" | "do" | "case" | "return" => return None,
            _ if self.declared.contains_key(&token) => return None,
            _ if let Some(&open) = self.calls.get(&token) => {
                let arguments = self.sequence(code.inside(open));
                let call = self.add(Form::Call, token, word, &arguments);
                if matches!(word, "if" | "for" | "while" | "switch") {
                    return Some(call);
                }
                call
            }
            _ => {
                let form = match code.tokens.get(token)?.kind {
                    TokenKind::Word => Form::Name(self.outline.referent(token)),
                    TokenKind::Float => {
                        Form::Number(word.trim_end_matches(['f', 'F']).parse().ok()?)
                    }
                    _ => Form::Number(integer_value(word)? as f32),
                };
                self.at += 1;
                self.add(form, token, word, &[])
            }
        };
        loop {
            let token = self.at;
            operand = match code.text(token) {
                "." => {
                    self.at += 2;
                    self.add(Form::Field, token, code.text(token + 1), &[operand])
                }
                "[" => {
                    let mut operands = self.sequence(code.inside(token));
                    operands.insert(0, operand);
                    self.add(Form::Operator, token, "[", &operands)
                }
                "++" | "--" => {
                    self.at += 1;
                    self.prefix(token, operand)
                }
                _ => return Some(operand),
            };
        }
    }

    fn prefix(&mut self, token: usize, inner: usize) -> usize {
        match (self.code.text(token), self.nodes[inner].form) {
            ("+", _) => inner,
            ("-", Form::Number(value)) => {
                self.nodes[inner].form = Form::Number(-value);
                inner
            }
            (step @ ("++" | "--"), _) => {
                let value = self.add(Form::Operator, token, step, &[inner]);
                self.assign(inner, value)
            }
            ("-", _) => self.add(Form::Operator, token, "negate", &[inner]),
            (word, _) => self.add(Form::Operator, token, word, &[inner]),
        }
    }
}
