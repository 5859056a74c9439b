use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};
use serde::ser;

/// Why a Struct could not be read or written, and where in it.
///
/// The text ends up in results and logs, and any value may be a secret, so it never quotes one.
#[derive(Debug)]
pub struct Error(Box<Detail>);

#[derive(Debug)]
struct Detail {
    path: String,
    problem: String,
}

impl Error {
    #[cold]
    pub(super) fn new(problem: impl Display) -> Self {
        Self(Box::new(Detail {
            path: String::new(),
            problem: problem.to_string(),
        }))
    }

    #[cold]
    pub(super) fn malformed() -> Self {
        Self::new("truncated or malformed protobuf Struct")
    }

    #[cold]
    pub(super) fn not_a_number() -> Self {
        Self::new("a number that is not finite or does not fit a 64-bit float")
    }

    #[cold]
    pub(super) fn in_field(mut self, key: &str) -> Self {
        self.0
            .path
            .insert_str(0, &format!(".{}", key.escape_debug()));
        self
    }

    #[cold]
    pub(super) fn in_item(mut self, index: usize) -> Self {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.0.path.strip_prefix('.') {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.0.problem)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    /// A type's own message is dropped, since parsers like to quote their input.
    fn custom<T: Display>(_: T) -> Self {
        Self::new("the value is not valid")
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "null",
            Unexpected::Bool(_) => "a boolean",
            Unexpected::Unsigned(_) | Unexpected::Signed(_) | Unexpected::Float(_) => "a number",
            Unexpected::Char(_) | Unexpected::Str(_) => "a string",
            Unexpected::Seq => "a list",
            Unexpected::Map => "an object",
            _ => "something else",
        };
        Self::new(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(format_args!("expected {expected}"))
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::new(format_args!("expected {expected}, found {length} items"))
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format_args!("expected one of {}", expected.join(", ")))
    }

    fn unknown_field(field: &str, _: &'static [&'static str]) -> Self {
        Self::new("unknown field").in_field(field)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new("missing field").in_field(field)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new("duplicate field").in_field(field)
    }
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        de::Error::custom(message)
    }
}
