//! The instruction sets that the JIT knows, and which of them is used.

use std::sync::LazyLock;

const VARIABLE: &str = "SHADERFIT_SIMD";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionSet {
    Avx512,
    Avx2,
    Neon,
}

impl InstructionSet {
    /// The sets that this processor has, best first.
    pub fn available() -> impl Iterator<Item = InstructionSet> {
        [Self::Avx512, Self::Avx2, Self::Neon]
            .into_iter()
            .filter(|set| set.is_available())
    }

    /// The set that `SHADERFIT_SIMD` names, or else the best available. `None` is the interpreter.
    /// The error says what is wrong with the variable.
    pub fn chosen() -> Result<Option<InstructionSet>, String> {
        static CHOSEN: LazyLock<Result<Option<InstructionSet>, String>> = LazyLock::new(|| {
            let name = std::env::var_os(VARIABLE).unwrap_or_default();
            InstructionSet::named(&name.to_string_lossy())
        });
        CHOSEN.clone()
    }

    fn named(name: &str) -> Result<Option<InstructionSet>, String> {
        let set = match name {
            "" => return Ok(Self::available().next()),
            "none" => return Ok(None),
            "avx512" => Self::Avx512,
            "avx2" => Self::Avx2,
            "neon" => Self::Neon,
            _ => {
                return Err(format!(
                    "{VARIABLE} is `{name}`, and must be avx2, avx512, neon or none"
                ));
            }
        };
        if !set.is_available() {
            return Err(format!(
                "{VARIABLE} is `{name}`, which this processor does not have"
            ));
        }
        Ok(Some(set))
    }

    pub(super) fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => {
                is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq")
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            Self::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon")),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

#[test]
fn a_name_chooses_its_set_only_if_the_processor_has_it() {
    use InstructionSet::*;
    for (name, set) in [("avx512", Avx512), ("avx2", Avx2), ("neon", Neon)] {
        let expected = set.is_available().then_some(Some(set));
        assert_eq!(InstructionSet::named(name).ok(), expected);
    }
    assert_eq!(InstructionSet::named("none"), Ok(None));
    assert!(InstructionSet::named("sse").is_err());
}
