//! One pass of the planner for each of its rules. Many guard against a moment that the simulator
//! meets once in thousands of histories, or that a second guard covers as well.

mod case;
mod outline;

use super::*;
use crate::api::{Digest, Retire, Schedule, Size, Strategy};
use crate::record::{Stage, Swap};
use case::*;

/// Each rule is what differs from [`Case::settled`], and the outline of the plan that follows.
macro_rules! rules {
    ($($name:ident: $(.$step:ident($($argument:expr),*))* => $outline:expr,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(Case::settled()$(.$step($($argument),*))*.outline(), $outline);
        }
    )*};
}

mod control_plane;
mod exits;
mod followers;
mod grants;
mod pools;
mod refusals;
mod swaps;
