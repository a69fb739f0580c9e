//! The parts of a workbook's archive, for what calamine does not tell: which part has each sheet, whether the formulas
//! have been calculated, and which text is partly crossed out or raised.

use std::{
    collections::{BTreeSet, HashMap},
    io::{BufReader, Cursor},
};

use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use super::not_xlsx;
use crate::stock_file::Unreadable;

pub struct Package<'file> {
    pub archive: Archive<'file>,
    /// The part of each sheet, in the workbook's order.
    pub sheets: Vec<String>,
    /// False if the workbook asks to be calculated when it is opened. What its formulas store is then a placeholder,
    /// as XlsxWriter's 0 is, or from before their cells were last changed.
    pub is_calculated: bool,
    /// The shared strings in which [`alters_text`] finds something.
    pub altered_strings: BTreeSet<usize>,
}

impl<'file> Package<'file> {
    pub fn open(bytes: &'file [u8]) -> Result<Self, Unreadable> {
        let mut archive = Archive(ZipArchive::new(Cursor::new(bytes)).map_err(not_xlsx)?);
        let is_workbook = |link: &Link| link.kind.ends_with("/officeDocument");
        let workbook = archive.links_of("")?.into_values().find(is_workbook).map(|link| link.part).unwrap_or_default();
        let links = archive.links_of(&workbook)?;

        let (mut sheets, mut is_calculated) = (Vec::new(), true);
        archive.for_each_element(&workbook, |element| match element.local_name().as_ref() {
            "sheet" => {
                let link = attribute(element, "id").and_then(|id| links.get(&id));
                sheets.push(link.map(|link| link.part.clone()).unwrap_or_default());
            }
            "calcPr" => is_calculated = !is_true(element, "fullCalcOnLoad"),
            _ => {}
        })?;

        let (mut strings, mut altered_strings) = (0_usize, BTreeSet::new());
        archive.for_each_element(&format!("{}sharedStrings.xml", split(&workbook).0), |element| {
            strings += usize::from(element.local_name().as_ref() == "si");
            altered_strings.extend(strings.checked_sub(1).filter(|_| alters_text(element)));
        })?;
        Ok(Self { archive, sheets, is_calculated, altered_strings })
    }
}

pub struct Archive<'file>(ZipArchive<Cursor<&'file [u8]>>);

struct Link {
    kind: String,
    part: String,
}

impl Archive<'_> {
    /// Goes through a part's XML, if there is such a part. Its name may be in any letter case, and have either slash.
    pub fn for_each_event(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&Event) -> Result<(), Unreadable>,
    ) -> Result<(), Unreadable> {
        let is_it = |name: &str| name.replace('\\', "/").eq_ignore_ascii_case(part);
        let Some(index) = self.0.file_names().position(|name| name.is_ok_and(|name| is_it(&name))) else {
            return Ok(());
        };
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(self.0.by_index(index).map_err(not_xlsx)?));
        // As lenient as calamine is.
        xml.config_mut().check_end_names = false;
        xml.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer).map_err(not_xlsx)? {
                Event::Eof => return Ok(()),
                event => visit(&event)?,
            }
        }
    }

    fn for_each_element(&mut self, part: &str, mut visit: impl FnMut(&BytesStart)) -> Result<(), Unreadable> {
        self.for_each_event(part, |event| {
            if let Event::Start(element) = event {
                visit(element);
            }
            Ok(())
        })
    }

    /// The parts that this one refers to, by ID. The archive itself is the part with no name.
    fn links_of(&mut self, part: &str) -> Result<HashMap<String, Link>, Unreadable> {
        let ((folder, name), mut links) = (split(part), HashMap::new());
        self.for_each_element(&format!("{folder}_rels/{name}.rels"), |element| {
            if let [Some(id), Some(kind), Some(target)] = ["Id", "Type", "Target"].map(|name| attribute(element, name))
            {
                let part = target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), String::from);
                links.insert(id, Link { kind, part });
            }
        })?;
        Ok(links)
    }
}

/// Its folder, with the slash, and its name.
fn split(part: &str) -> (&str, &str) {
    part.split_at(part.rfind('/').map_or(0, |slash| slash + 1))
}

/// Whether it crosses out, raises or lowers a run of rich text. As plain text, `12` with the footnote `¹` is `121`.
pub fn alters_text(element: &BytesStart) -> bool {
    match element.local_name().as_ref() {
        "strike" => attribute(element, "val").is_none() || is_true(element, "val"),
        "vertAlign" => attribute(element, "val").is_some_and(|alignment| alignment != "baseline"),
        _ => false,
    }
}

pub fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found = attributes.with_checks(false).flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}

pub fn is_true(element: &BytesStart, name: &str) -> bool {
    attribute(element, name).is_some_and(|value| value == "1" || value == "true")
}
