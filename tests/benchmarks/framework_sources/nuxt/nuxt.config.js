export default defineNuxtConfig({ compatibilityDate: "2025-07-15", telemetry: false, devtools: { enabled: false } });
