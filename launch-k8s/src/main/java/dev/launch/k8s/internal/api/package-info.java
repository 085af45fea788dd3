/** The one door to the API server: credentials, requests, retries and JSON. Not API. */
@NullMarked
package dev.launch.k8s.internal.api;

import org.jspecify.annotations.NullMarked;
