use super::*;
use Class::*;

impl Case {
    fn asked(self, subject: &str, text: &str) -> Self {
        self.refusals()
            .unit(subject, |it| it.asked = Some(version(text)))
    }

    fn protected(self) -> Self {
        self.refusals().traits("web", |it| it.protect = true)
    }

    /// Pinned three minors behind, where no pool can be created.
    fn far_behind(self) -> Self {
        self.refusals().at("web", "1.30").pin("web", "1.30")
    }

    /// Held, with the versions of the last valid claim.
    fn passed_while_held(mut self, born_at_control_plane: bool) -> Self {
        self.world.limits.born_at_control_plane = born_at_control_plane;
        let held = self.far_behind().is("web", State::Paused).asks("1.33");
        held.asked("web", "1.30").asked("cluster", "1.33")
    }
}

rules! {
    a_downgrade: .asked("cluster", "1.33").asks("1.32") => "cluster Downgrade",
    is_none_if_the_cloud_moved_ahead: .asked("cluster", "1.32").asks("1.32") => "",
    or_has_not_moved_yet: .asked("cluster", "1.34").asks("1.33") => "",
    or_nothing_is_there: .asked("cluster", "1.33").asks("1.32").is("cluster", State::Paused) => "",
    or_it_is_only_watched: .asked("cluster", "1.33").asks("1.32").is("cluster", State::Observed) => "",
    a_pools_downgrade: .refusals().pin("web", "1.32") => "web Downgrade",
    is_none_once_that_pool_is_being_deleted: .refusals().pin("web", "1.32").is("web", State::Deleting) => "",
    or_dropped: .refusals().pin("web", "1.32").generation("web", |it| it.stage = Stage::Dropping) => "",
    an_immutable_field: .refusals().change("cluster", Replacing) => "cluster Immutable",
    a_pin_above_the_control_plane: .refusals().pin("web", "1.34") => "web AboveControlPlane",
    replacing_the_inline_pool: .refusals().entry("sys", |it| it.inline = true).change("sys", Replacing) => "sys Immutable",
    removing_it: .refusals().entry("sys", |it| it.inline = true).remove("sys") => "sys InlineRemoved",
    removing_a_protected_pool: .protected().remove("web") => "web ProtectedFromRemoval",
    unless_nothing_is_there: .protected().remove("web").is("web", State::Paused) => "",
    replacing_one_as_its_protection_is_lifted: .protected().wanted("web", |it| it.traits.protect = false).change("web", Replacing) => "web ProtectedFromReplacement",
    a_watched_pool_is_not_replaced: .protected().change("web", Replacing).is("web", State::Observed) => "",
    deleting_the_only_system_pool_first: .refusals().strategy("sys", Strategy::DeleteFirst) => "sys OnlySystemPoolDeletedFirst",
    any_other_may_be: .refusals().strategy("web", Strategy::DeleteFirst) => "",
    a_pool_that_runs_may_be_far_behind: .far_behind() => "",
    even_with_its_resource_missing: .far_behind().missing("web") => "",
    or_the_ledger: .far_behind().ledger(|it| it.pools.clear()) => "",
    or_a_strategy_that_replaces: .far_behind().strategy("web", Strategy::Replace) => "",
    a_new_one_may_not: .refusals().add("job").pin("job", "1.30") => "job TooOldToCreate",
    nor_one_that_is_held: .far_behind().is("web", State::Paused) => "web TooOldToCreate",
    unless_it_was_accepted: .passed_while_held(true) => "",
    and_its_pin_is_the_same: .passed_while_held(true).pin("web", "1.31") => "web TooOldToCreate",
    and_the_clusters_version: .passed_while_held(true).asks("1.34") => "web TooOldToCreate",
    and_pools_take_the_control_planes: .passed_while_held(false) => "web TooOldToCreate",
    nor_a_successor: .far_behind().change("web", Replacing) => "web TooOldToCreate",
    nor_one_for_a_version: .far_behind().at("web", "1.29").strategy("web", Strategy::Replace) => "web TooOldToCreate",
    though_a_pool_may_roll_there: .far_behind().at("web", "1.29") => "",
}
