package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.ResultCodec;

/** Marks Lockonce's own JSON codecs. If the application declares another codec, results are stored as its JSON. */
public interface DefaultCodec extends ResultCodec {}
