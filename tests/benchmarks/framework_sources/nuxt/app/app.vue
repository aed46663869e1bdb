<script setup>
const { data: sections } = await useFetch("/api/sections");
</script>

<template>
  <header>
    <nav>
      <NuxtLink to="/">Lamp magazine</NuxtLink>
      <NuxtLink v-for="{ slug, name } in sections" :key="slug" :to="`/topic/${slug}`">{{ name }}</NuxtLink>
    </nav>
  </header>
  <main><NuxtPage /></main>
  <footer>
    <NuxtLink v-for="{ name, first } in sections" :key="first" :to="`/article/${first}`">Guide to {{ name }}</NuxtLink>
  </footer>
</template>

<style>
body { font-family: sans-serif; margin: 0 auto; max-width: 1200px; }
nav, footer { display: flex; flex-wrap: wrap; gap: 1rem; padding: 1rem 0; }
.grid { display: grid; gap: 1rem; grid-template-columns: repeat(4, 1fr); list-style: none; padding: 0; }
.grid li { border: 1px solid #ccc; height: 160px; }
</style>
