<script setup>
defineProps(["items"]);
</script>

<template>
  <ul class="grid">
    <li v-for="{ slug, name } in items" :key="slug"><NuxtLink :to="`/article/${slug}`">{{ name }}</NuxtLink></li>
  </ul>
</template>
