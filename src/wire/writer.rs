//! A serde serializer to an encoded Struct, in one pass over one buffer.

use bytes::Bytes;
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::{Error, tag};

/// Writes an object's fields in the order in which it gives them.
pub fn write<T: Serialize + ?Sized>(object: &T) -> Result<Bytes, Error> {
    let mut writer = Writer(Vec::with_capacity(2560));
    object.serialize(&mut writer)?;
    // That wrote a Value; the Struct is what follows its tag and length.
    let [tag::STRUCT, rest @ ..] = &writer.0[..] else {
        return Err(Error::new("only an object can be written as a Struct"));
    };
    let length = prost::decode_length_delimiter(rest).map_err(Error::new)?;
    let start = writer.0.len() - length;
    Ok(Bytes::from(writer.0).slice(start..))
}

/// Serializing into it appends the fields of one Value.
struct Writer(Vec<u8>);

/// Where the contents start of a field whose length is not known yet.
#[derive(Clone, Copy)]
struct Open(usize);

impl Writer {
    /// Leaves one byte for the length, which is enough for most fields.
    fn open(&mut self, tag: u8) -> Open {
        self.0.extend_from_slice(&[tag, 0]);
        Open(self.0.len())
    }

    fn close(&mut self, Open(start): Open) {
        let length = self.0.len() - start;
        match u8::try_from(length) {
            Ok(short @ ..0x80) => self.0[start - 1] = short,
            _ => self.widen(start, length),
        }
    }

    /// Moves a long field's contents up, to make room for its length.
    fn widen(&mut self, start: usize, length: usize) {
        let moved = start - 1 + prost::length_delimiter_len(length);
        self.0.resize(moved + length, 0);
        self.0.copy_within(start..start + length, moved);
        prost::encode_length_delimiter(length, &mut &mut self.0[start - 1..moved])
            .expect("room was just made for the length");
    }

    fn text(&mut self, tag: u8, text: &str) {
        let field = self.open(tag);
        self.0.extend_from_slice(text.as_bytes());
        self.close(field);
    }

    fn value<T: Serialize + ?Sized>(&mut self, tag: u8, value: &T) -> Result<(), Error> {
        let field = self.open(tag);
        value.serialize(&mut *self)?;
        self.close(field);
        Ok(())
    }

    fn members(&mut self, tag: u8) -> Members<'_> {
        let whole = self.open(tag);
        Members {
            writer: self,
            whole,
            entry: whole,
        }
    }
}

fn unsupported<T>(what: &str) -> Result<T, Error> {
    Err(Error::new(format_args!("a Struct cannot hold {what}")))
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Result<(), Error> {
            if value as f64 as i128 != i128::from(value) {
                return Err(Error::not_a_number());
            }
            self.serialize_f64(value as f64)
        }
    )*};
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    integers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    }

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        if !value.is_finite() {
            return Err(Error::not_a_number());
        }
        self.0.push(tag::NUMBER);
        self.0.extend_from_slice(&value.to_le_bytes());
        Ok(())
    }

    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.0.extend_from_slice(&[tag::BOOL, value.into()]);
        Ok(())
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.text(tag::STRING, value);
        Ok(())
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<(), Error> {
        unsupported("bytes")
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.0.extend_from_slice(&[tag::NULL, 0]);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<(), Error> {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Members<'a>, Error> {
        Ok(self.members(tag::LIST))
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a>, Error> {
        Ok(self.members(tag::LIST))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Members<'a>, Error> {
        Ok(self.members(tag::STRUCT))
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Members<'a>, Error> {
        Ok(self.members(tag::STRUCT))
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Result<Impossible<(), Error>, Error> {
        unsupported(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Impossible<(), Error>, Error> {
        unsupported(name)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Impossible<(), Error>, Error> {
        unsupported(name)
    }
}

/// An object or a list that is being written.
struct Members<'a> {
    writer: &'a mut Writer,
    whole: Open,
    /// The entry whose key was written last.
    entry: Open,
}

impl Members<'_> {
    fn finish(self) -> Result<(), Error> {
        self.writer.close(self.whole);
        Ok(())
    }
}

impl ser::SerializeSeq for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        self.writer.value(tag::MEMBER, item)
    }

    fn end(self) -> Result<(), Error> {
        self.finish()
    }
}

impl ser::SerializeTuple for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        self.writer.value(tag::MEMBER, item)
    }

    fn end(self) -> Result<(), Error> {
        self.finish()
    }
}

impl ser::SerializeMap for Members<'_> {
    type Ok = ();
    type Error = Error;

    /// A key differs from a string Value only in its tag, so it is written as one and retagged.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.entry = self.writer.open(tag::MEMBER);
        key.serialize(&mut *self.writer)?;
        match self.writer.0.get_mut(self.entry.0) {
            Some(tag @ &mut tag::STRING) => *tag = tag::KEY,
            _ => return unsupported("a key that is not a string"),
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.writer.value(tag::VALUE, value)?;
        self.writer.close(self.entry);
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        self.finish()
    }
}

impl ser::SerializeStruct for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &str,
        value: &T,
    ) -> Result<(), Error> {
        ser::SerializeMap::serialize_entry(self, key, value).map_err(|error| error.in_field(key))
    }

    fn end(self) -> Result<(), Error> {
        self.finish()
    }
}
