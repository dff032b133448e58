package io.lockonce.samples.payments;

record PaymentBooked(String order) {}
