//! Which options were typed, as against left at their defaults.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, Id};

/// Adds no option of its own.
pub struct Given(Vec<Id>);

impl Given {
    /// `name` is that of an option's field, or of a struct of options.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|id| id == name)
    }

    /// Replaces what was `kept` with an option's value, if that option was typed.
    pub fn replace<T>(&self, name: &str, kept: &mut T, value: T) {
        if self.has(name) {
            *kept = value;
        }
    }
}

impl FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_typed =
            |id: &&Id| matches.value_source(id.as_str()) == Some(ValueSource::CommandLine);
        Ok(Self(matches.ids().filter(is_typed).cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for Given {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
