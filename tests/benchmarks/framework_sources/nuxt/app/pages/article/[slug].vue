<script setup>
const { data: article } = await useFetch(`/api/article/${useRoute().params.slug}`);
useHead({ title: article.value.name });
</script>

<template>
  <article>
    <NuxtLink :to="`/topic/${article.section}`">More on {{ article.section }}</NuxtLink>
    <h1>{{ article.name }}</h1>
    <p v-for="text in article.text" :key="text">{{ text }}</p>
  </article>
  <aside>
    <h2>Related</h2>
    <ArticleGrid :items="article.related" />
    <!-- These links exist only after hydration, so a crawler must run the page to find them. -->
    <ClientOnly><ArticleGrid :items="article.also" /></ClientOnly>
  </aside>
</template>
