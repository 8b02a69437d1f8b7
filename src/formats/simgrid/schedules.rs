//! Which host or link follows which profile.

use std::path::Path;

use super::profiles::{self, Profile};
use super::{Reader, declared_twice, given};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::Input;
use crate::formats::xml::Element;
use crate::network::topology::{Schedule, Varied};

impl Reader<'_> {
    /// Adds a `<trace>`. SimGrid ignores the `periodicity` and the text of a trace that names a file.
    pub(super) fn add_trace(&mut self, element: &Element) -> Outcome<()> {
        let id = element.required("id")?;
        let period = given(element, "periodicity").map(profiles::signed_seconds);
        let profile = match given(element, "file") {
            Some(file) => {
                if period.is_some_and(|period| !period.is_ok_and(|seconds| seconds <= 0.0)) {
                    self.notes.insert(format!(
                        "the `periodicity` of the trace `{id}` is ignored, as in SimGrid; \
                         a PERIODICITY line in {file} would repeat it"
                    ));
                }
                if !element.text.trim().is_empty() {
                    self.notes.insert(format!("the trace `{id}` is read from {file}, and its own lines are ignored"));
                }
                self.read_profile(file)?
            }
            None => {
                let profile = profiles::parse(&element.text, period.transpose()?, |_, error| error)?;
                self.note_surprises(&profile, &format!("the trace `{id}`"));
                profile
            }
        };
        self.traces.insert(id.to_string(), profile).map_or(Ok(()), |_| Err(declared_twice("trace", id)))
    }

    fn note_surprises(&mut self, profile: &Profile, name: &str) {
        self.notes.extend(profile.points.is_empty().then(|| format!("{name} has no values, so it changes nothing")));
        self.notes.extend(profile.repeats_unexpectedly.then(|| {
            format!("{name} starts again at its last time, as in SimGrid; without its PERIODICITY line it would not")
        }));
    }

    /// Reads a profile once. As in SimGrid, its file may lie beside the platform or in the current folder.
    fn read_profile(&mut self, file: &str) -> Outcome<Profile> {
        if let Some(known) = self.profiles.get(file) {
            return Ok(known.clone());
        }
        let (beside, here) = (self.input.path.parent().unwrap_or(Path::new("")).join(file), Path::new(file));
        let input = Input::read(if !beside.exists() && here.exists() { here } else { &beside })?;
        self.topology.files.push(input.path.clone());
        let profile = profiles::parse(&input.text, None, |line, error| input.locate_part(line, error))?;
        self.note_surprises(&profile, file);
        Ok(self.profiles.entry(file.to_string()).or_insert(profile).clone())
    }

    pub(super) fn add_host_profiles(&mut self, element: &Element, host: u32) -> Outcome<()> {
        let has = |attribute| given(element, attribute).is_some();
        if has("speed_file") && has("availability_file") {
            self.notes.insert("a host's `availability_file` is ignored beside its `speed_file`, as in SimGrid".into());
        }
        let speed = if has("speed_file") { "speed_file" } else { "availability_file" };
        self.add_profiles(element, host, &[(speed, Varied::Speed), ("state_file", Varied::HostState)])
    }

    pub(super) fn add_link_profiles(&mut self, element: &Element, link: u32) -> Outcome<()> {
        let files = [
            ("bandwidth_file", Varied::Bandwidth),
            ("latency_file", Varied::Latency),
            ("state_file", Varied::LinkState),
        ];
        self.add_profiles(element, link, &files)
    }

    fn add_profiles(&mut self, element: &Element, subject: u32, files: &[(&str, Varied)]) -> Outcome<()> {
        for (file, varied) in files.iter().filter_map(|&(name, varied)| Some((given(element, name)?, varied))) {
            let profile = self.read_profile(file)?;
            self.schedule(subject, varied, profile);
        }
        Ok(())
    }

    fn schedule(&mut self, subject: u32, varied: Varied, Profile { points, period, .. }: Profile) {
        self.topology.schedules.extend((!points.is_empty()).then_some(Schedule { varied, subject, points, period }));
    }

    /// Lets the host or link of a `<trace_connect>` follow its trace.
    pub(super) fn connect_trace(&mut self, element: &Element) -> Outcome<()> {
        let (trace, id) = (element.required("trace")?, element.required("element")?);
        let profile =
            self.traces.get(trace).ok_or_else(|| Diagnostic::error(format!("there is no trace `{trace}`")))?.clone();
        let host = || self.topology.host_named(id).ok_or_else(|| Diagnostic::error(format!("there is no host `{id}`")));
        let link = || self.link_named(id).map(|hop| hop.0.link());
        let kind = given(element, "kind").unwrap_or("HOST_AVAIL").to_uppercase();
        let (subject, varied) = match kind.as_str() {
            "HOST_AVAIL" => (host()?, Varied::HostState),
            "SPEED" => (host()?, Varied::Speed),
            "LINK_AVAIL" => (link()?, Varied::LinkState),
            "BANDWIDTH" => (link()?, Varied::Bandwidth),
            "LATENCY" => (link()?, Varied::Latency),
            other => return Err(Diagnostic::error(format!("a trace cannot be of the kind `{other}`"))),
        };
        if self.connected.insert((trace.to_string(), kind)) {
            self.schedule(subject, varied, profile);
        } else {
            self.notes.insert(format!(
                "only the first <trace_connect> of the trace `{trace}` counts, as in SimGrid; \
                 give each element a trace of its own"
            ));
        }
        Ok(())
    }
}
