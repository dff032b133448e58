package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.ResultCodec;

/** Lockonce's own JSON codec, as opposed to one that the application has declared to store its results with. */
interface DefaultCodec extends ResultCodec {}
